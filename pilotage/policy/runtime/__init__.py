"""`pilotage policy serve`: the webhook, and the watches, finalizers, schedules and stores that need a cluster."""
