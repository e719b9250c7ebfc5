"""Connections to GitHub, GitLab and Jira: their tokens, and careful HTTP."""
