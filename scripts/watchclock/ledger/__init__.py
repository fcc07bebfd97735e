"""What has happened to a job, and what the gate decides from it."""
