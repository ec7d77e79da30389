"""The pass for a site that is a Helm release."""
