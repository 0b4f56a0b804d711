"""SB3 policies saved by release 0.1.0 look for their optimiser here."""

from .ppo.soap import Soap

__all__ = ["Soap"]
