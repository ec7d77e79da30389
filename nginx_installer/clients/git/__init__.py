"""Asks a git repository what a ref points at, without git, ssh or any of the operator's own settings.

dulwich would break three promises of docs/security.md. It reads an answer of any length, it follows a
redirect past the allowed hosts, and for SSH it runs the `ssh` program, which reads files of its own.
"""
