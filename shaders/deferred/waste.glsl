    float waste = v_uv.x;  // Spends time, and changes no pixel.
    for (int i = 0; i < TURNS; ++i) waste = 0.7 - waste * waste;
    position.x += 1e-30 * waste;
