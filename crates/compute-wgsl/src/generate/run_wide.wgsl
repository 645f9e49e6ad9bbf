    let zero_end = $END;
    let zero_tiles = zero_end / $INVOCATIONS + u32(zero_end % $INVOCATIONS != 0u);
    let zero_group = $workgroup_id.x + $workgroup_id.y * $num_workgroups.x;
    let zero_stride = $num_workgroups.x * $num_workgroups.y;
    if zero_group >= zero_tiles {
        return;
    }
