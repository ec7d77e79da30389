"""Works out what should exist for a resource. Nothing here starts a program or opens a connection."""
