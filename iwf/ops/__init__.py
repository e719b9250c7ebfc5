"""The ops register: manual steps that handoffs ask for."""
