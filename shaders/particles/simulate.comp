#version 430 core
// Advances each star along an ellipse. Larger ellipses are turned further, and the places where
// neighbouring ones crowd together are the spiral arms. An invocation touches only its own star.

layout(local_size_x = 256) in;

struct Star {
    vec4 position;  // xyz, and in w how brightly the star shines there.
    float radius;
    float phase;
    float height;
    float scatter;  // Turns this ellipse away from its neighbours.
    vec4 light;     // Colour, and in w the size in pixels.
};

layout(std430, binding = 0) buffer Stars {
    Star stars[];
};

uniform int u_count;
uniform float u_time;
uniform float u_step;

const float TAU = 6.283185;

void main() {
    int index = int(gl_GlobalInvocationID.x);
    if (index >= u_count) {
        return;
    }
    Star star = stars[index];

    // Beyond the core, the orbital speed hardly depends on the radius.
    float phase = mod(star.phase + u_step * 0.11 / (star.radius + 0.12), TAU);
    float flattening = 0.24 * smoothstep(-0.1, 0.25, star.radius);
    vec2 on_ellipse = star.radius * vec2(cos(phase), (1.0 - flattening) * sin(phase));
    float turn = -6.2 * log(star.radius + 0.35) + star.scatter + 0.04 * u_time;
    vec2 p = mat2(cos(turn), sin(turn), -sin(turn), cos(turn)) * on_ellipse;

    // Stars flare up inside an arm, and dust dims them along its edge.
    float arm = 0.5 + 0.5 * cos(2.0 * phase - 0.9);
    float dust = pow(max(0.5 + 0.5 * cos(2.0 * phase - 2.7), 0.0), 6.0);
    float in_disc = smoothstep(0.08, 0.35, star.radius);
    float shine = mix(0.8, (0.3 + 1.3 * arm * arm) * (1.0 - 0.85 * dust), in_disc);

    stars[index].phase = phase;
    stars[index].position = vec4(p.x, star.height * cos(phase + 60.0 * star.scatter), p.y, shine);
}
