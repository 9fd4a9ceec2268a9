"""MuJoCo's own renderer: display lists, fixed function, shadows and a multisample target."""

import os

os.environ["MUJOCO_GL"] = "egl"

import mujoco

model = mujoco.MjModel.from_xml_string("""
<mujoco>
  <visual><quality shadowsize="512"/></visual>
  <asset>
    <texture name="grid" type="2d" builtin="checker" width="64" height="64" rgb2=".3 .4 .5"/>
    <texture type="skybox" builtin="gradient" width="32" height="32" rgb1=".3 .5 .7"/>
    <material name="grid" texture="grid" texrepeat="4 4" reflectance=".2"/>
    <mesh name="wedge" vertex="0 0 0 .3 0 0 0 .3 0 0 0 .3"/>
  </asset>
  <worldbody>
    <light pos="0 0 3"/>
    <geom type="plane" size="2 2 .1" material="grid"/>
    <body pos="0 0 1"><freejoint/><geom type="box" size=".2 .2 .2" rgba="1 0 0 1"/></body>
    <body pos=".5 0 1"><freejoint/><geom type="mesh" mesh="wedge"/></body>
  </worldbody>
</mujoco>""")
data = mujoco.MjData(model)
with mujoco.Renderer(model, 240, 320) as renderer:
    for _ in range(4):
        mujoco.mj_step(model, data, 20)
        renderer.update_scene(data)
        print(renderer.render().sum())
