"""What a rollout keeps in the cluster: its state, its history, and the revisions to go back to."""
