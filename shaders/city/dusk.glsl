// The sky's colour along a ray, which is also the colour of the fog.
vec3 dusk(vec3 ray) {
    float sunward = pow(max(dot(ray, normalize(vec3(-0.33, 0.0, -1.0))), 0.0), 9.0);
    float height = max(ray.y, 0.0);
    vec3 horizon = mix(vec3(0.36, 0.11, 0.22), vec3(1.9, 0.52, 0.11), sunward);
    vec3 middle = mix(vec3(0.05, 0.06, 0.22), vec3(0.22, 0.14, 0.30), sunward);
    vec3 upper = mix(vec3(0.004, 0.018, 0.07), middle, exp2(-30.0 * height * height));
    return mix(upper, horizon, exp2(-15.0 * height));
}
