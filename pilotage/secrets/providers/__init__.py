"""The kinds of Secret that Pilotage makes: one provider in each module."""
