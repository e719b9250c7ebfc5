"""Classing a diff by how much care its review needs."""
