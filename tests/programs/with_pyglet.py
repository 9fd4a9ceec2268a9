"""pyglet's shapes, text and sprites, in a window or with `headless`."""

import sys

import pyglet

pyglet.options["headless"] = "headless" in sys.argv
pyglet.window.Window(32, 32).close()
window, batch = pyglet.window.Window(200, 150), pyglet.graphics.Batch()
image = pyglet.image.CheckerImagePattern().create_image(32, 32)
sprite = pyglet.sprite.Sprite(image, 20, 20, batch=batch)
star = pyglet.shapes.Star(100, 70, 50, 20, 7, color=(250, 200, 40, 200), batch=batch)
try:
    label = pyglet.text.Label("", x=5, y=120, batch=batch)
except ImportError:  # a server without FreeType
    label = star
for frame in range(5):
    window.switch_to()
    window.dispatch_events()
    sprite.x, star.rotation, label.text = 20 + 9 * frame, 11 * frame, f"frame {frame}"
    window.clear()
    batch.draw()
    window.flip()
window.close()
