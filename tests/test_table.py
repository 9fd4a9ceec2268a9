"""The call table, and the sizes behind pointers."""

import ctypes as ct
from pathlib import Path

import pytest
from conftest import python
from hypothesis import given
from hypothesis import strategies as st

from rangeprof.gl.capture import arming
from rangeprof.gl.hook.memory import Stubs
from rangeprof.gl.table import commands, generate, roles, sizes
from rangeprof.gl.table import enums as GL
from rangeprof.gl.table.pixels import Store, image_size

# What goes into a program counts when that is linked; the rest are hints, or the program's own
# queries, fences and selection names.
HARMLESS = """
AttachShader BeginQuery BeginQueryIndexed BindAttribLocation BindFragDataLocation
BindFragDataLocationIndexed ClearAccum CreateProgram CreateQueries CreateShader DeleteProgram
DeleteQueries DeleteShader DeleteSync DetachShader EndQuery EndQueryIndexed FenceSync GenLists
GenQueries InitNames LoadName ObjectPtrLabel PassThrough PopName PrioritizeTextures
ProgramParameteri PushName QueryCounter ReleaseShaderCompiler ShaderSource
TransformFeedbackVaryings WaitSync
""".split()


def test_the_table_is_not_stale():
    for name, text in generate.render().items():
        assert Path(generate.__file__).with_name(name).read_text() == text, (
            "run `python -m rangeprof.gl.table.generate`"
        )


def test_each_command_is_recorded_harmless_or_refused():
    recorded = {*roles.WORK, roles.STATE, roles.MARKER, roles.QUERY, roles.PROGRAM}
    fates = {
        name: "recorded" if roles.role(name) in recorded else roles.role(name)
        for name in commands.names()
    }
    assert set(fates.values()) == {"recorded", roles.HARMLESS, roles.REFUSED}
    standard = {n for n in fates if commands.origin(n) in ("core", "compatibility", "es")}
    assert len({commands.canonical(name) for name in standard}) == 1050
    assert {name for name in standard if fates[name] == roles.REFUSED} == {"glAccum"}
    # Each is either hooked while a frame is recorded, or on this list of what changes no output.
    hooked = arming._commands(("all", "objects"))
    assert {name for name in fates if name not in hooked} <= {
        name for name in fates if fates[name] == roles.HARMLESS
    }
    asks = ("glGet", "glIs", "glAre", "glCheck", "glValidate", "glDebug")
    harmless = {commands.canonical(n) for n in standard if fates[n] == roles.HARMLESS}
    assert sorted(name[2:] for name in harmless if not name.startswith(asks)) == HARMLESS


def test_every_recorded_pointer_has_a_size_rule():
    recorded = [n for n in commands.names() if roles.role(n) in (roles.STATE, *roles.WORK)]
    rules = [sizes.rule(c, i) for c in map(commands.command, recorded) for i in c.pointers]
    assert len(rules) > 500
    assert all(rule.size or rule.binding for rule in rules)


@pytest.mark.parametrize(
    ("name", "role"),
    [
        ("glMultiDrawElementsIndirectCount", roles.DRAW),
        ("glDrawArraysInstancedARB", roles.DRAW),
        ("glDrawBuffers", roles.STATE),
        ("glBindFramebufferEXT", roles.STATE),
        ("glClearColor", roles.STATE),
        ("glClearNamedFramebufferfi", roles.CLEAR),
        ("glClearTexImage", roles.COPY),
        ("glGetTextureSubImage", roles.READBACK),
        ("glGetQueryBufferObjectuiv", roles.QUERY),
        ("glGetUniformLocation", roles.HARMLESS),
        ("glGetTextureHandleARB", roles.REFUSED),
        ("glDrawMeshTasksNV", roles.REFUSED),
    ],
)
def test_roles(name, role):
    assert roles.role(name) == role


@pytest.mark.parametrize(
    ("name", "args", "size"),
    [
        ("glUniformMatrix3x4dv", {"count": 2}, 192),
        ("glTexParameterfv", {"pname": GL.TEXTURE_BORDER_COLOR}, 16),
        ("glTexParameteriv", {"pname": GL.TEXTURE_WRAP_S}, 4),
        ("glClearBufferfv", {"buffer": GL.COLOR}, 16),
        ("glClearBufferfv", {"buffer": GL.DEPTH}, 4),
        ("glClearBufferData", {"format": GL.RGB, "type": GL.HALF_FLOAT}, 6),
        ("glDrawElementsInstancedBaseInstance", {"count": 5, "type": GL.UNSIGNED_SHORT}, 10),
        ("glDepthRangeArrayv", {"count": 3}, 48),
        ("glViewportArrayv", {"count": 3}, 48),
        ("glPatchParameterfv", {"pname": GL.PATCH_DEFAULT_INNER_LEVEL}, 8),
        ("glNamedBufferSubData", {"size": 77}, 77),
        ("glMap1f", {"target": GL.MAP1_VERTEX_3, "stride": 4, "order": 3}, 44),
    ],
)
def test_sizes(name, args, size):
    command = commands.command(name)
    assert sizes.rule(command, command.pointers[0]).size(None, args) == size


@given(
    st.sampled_from([1, 2, 4, 8]),
    st.lists(st.integers(1, 5), min_size=3, max_size=3),
    st.lists(st.integers(0, 3), min_size=5, max_size=5),
)
def test_an_image_ends_with_its_last_texel(alignment, extent, extra):
    width, height, depth = extent
    store = Store(
        alignment, extra[0] and width + extra[0], extra[1] and height + extra[1], *extra[2:]
    )
    row = (store.row_length or width) * 3
    while row % alignment:
        row += 1
    ends = [
        ((z + store.skip_images) * (store.image_height or height) + y + store.skip_rows) * row
        + (x + store.skip_pixels + 1) * 3
        for z in range(depth)
        for y in range(height)
        for x in range(width)
    ]
    assert image_size(GL.RGB, GL.UNSIGNED_BYTE, extent, store) == max(ends)


def test_the_driver_writes_exactly_the_size_that_is_worked_out(script):
    program = script("""
        import itertools, numpy as np
        from rangeprof.gl.table.pixels import Store, image_size
        gl.glClearColor(0, 0, 0, 0); gl.glClear(gl.GL_COLOR_BUFFER_BIT)
        kinds = [(gl.GL_RGB, gl.GL_UNSIGNED_BYTE), (gl.GL_RG, gl.GL_FLOAT), (gl.GL_RED, gl.GL_SHORT),
                 (gl.GL_RGB, gl.GL_UNSIGNED_SHORT_5_6_5)]
        for (layout, kind), *modes in itertools.product(kinds, (1, 4, 8), (0, 9), [0], (0, 1), (0, 2)):
            for name, value in zip(Store._fields, modes):
                gl.glPixelStorei(getattr(gl, f"GL_PACK_{name.upper()}"), value)
            memory = np.ones(4096, np.uint8)
            kit.raw("glReadPixels", 0, 0, 5, 3, layout, kind, memory)
            print(np.flatnonzero(memory == 0)[-1] + 1 == image_size(layout, kind, (5, 3), Store(*modes)))
    """)
    assert python(program).stdout.split() == ["True"] * 96


def test_slots_are_those_in_the_stubs_machine_code():
    stubs = Stubs(commands.names())
    far = {name: slot for name, slot in stubs.slots.items() if slot >= 16}
    assert len(far) > 3000
    for name, slot in far.items():
        jump = b"\x41\xff\xa3" + (8 * slot).to_bytes(4, "little")  # jmp *offset(%r11)
        assert jump in ct.string_at(stubs.addresses[name], 32)
