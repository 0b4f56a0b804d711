"""The window of the `human` render mode."""

import pygame


class Window:
    def __init__(self, fps: int) -> None:
        self._fps = fps
        self._clock = pygame.time.Clock()
        self._dismissed = False

    def show(self, picture: pygame.Surface) -> None:
        """Show a picture. Once the user has closed the window, this does nothing."""
        if self._dismissed:
            return
        pygame.display.init()
        screen = pygame.display.get_surface()
        if screen is None or screen.get_size() != picture.get_size():
            screen = pygame.display.set_mode(picture.get_size())
            pygame.display.set_caption("Lost Cities")
        screen.blit(picture, (0, 0))
        pygame.display.flip()
        if any(event.type == pygame.QUIT for event in pygame.event.get()):
            self.close()
        self._clock.tick(self._fps)

    def close(self) -> None:
        self._dismissed = True
        pygame.display.quit()
