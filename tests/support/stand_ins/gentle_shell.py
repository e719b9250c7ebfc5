"""Stands in for Gentle Shell, which its documentation describes as pi with more extensions."""

import os
import sys
from pathlib import Path

pi, *arguments = sys.argv[1:]
os.execv(pi, [pi, "--extension", str(Path(__file__).with_name("gentle_agents.js")), *arguments])
