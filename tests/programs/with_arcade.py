"""arcade's sprites, shapes and text."""

import arcade


class Game(arcade.Window):
    def __init__(self):
        super().__init__(200, 150)
        self.frames, self.sprites = 0, arcade.SpriteList()
        self.sprites.extend(
            arcade.SpriteCircle(9, (40 * i, 99, 200), center_x=30 * i) for i in range(6)
        )

    def on_draw(self):
        self.frames += 1
        self.sprites.move(1, 9)
        self.clear(), self.sprites.draw()
        arcade.draw_line(0, 0, 150, 20 * self.frames, arcade.color.AMBER, 3)
        arcade.draw_text(f"frame {self.frames}", 9, 120)
        if self.frames == 6:
            self.close()


Game().run()
