"""Where alerts are kept, and how a plan is carried out there."""
