    for (var zero_tile = zero_group; zero_tile < zero_tiles; zero_tile += zero_stride) {
        let zero_id = vec3<u32>(zero_tile * $INVOCATIONS + $lane, 0u, 0u);
        if zero_id.x < zero_end {
            $CALL;
        }
    }
