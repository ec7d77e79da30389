"""Works out a release's values and rights, and reads what Helm stores."""
