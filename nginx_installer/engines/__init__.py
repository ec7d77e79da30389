"""What should exist for a resource."""
