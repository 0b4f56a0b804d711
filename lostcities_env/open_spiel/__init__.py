"""Lost Cities in OpenSpiel. Importing this module registers the game `python_lost_cities`."""

from ..errors import needs_extra

with needs_extra("openspiel", "lostcities_env.open_spiel"):
    from .game import LostCitiesGame, LostCitiesState
    from .our_agents import as_bot, as_policy
    from .their_bots import as_agent

__all__ = ["LostCitiesGame", "LostCitiesState", "as_agent", "as_bot", "as_policy"]
