"""`nginx-installer publish`. Start reading at command.py."""
