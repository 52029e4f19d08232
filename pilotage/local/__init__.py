"""What Pilotage runs on this machine as child processes: its own servers, Redis, and the lab's control plane."""
