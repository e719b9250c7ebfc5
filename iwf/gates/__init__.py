"""Quality gates. The engine, Claude Code's hooks and `iwf gate` all call these."""
