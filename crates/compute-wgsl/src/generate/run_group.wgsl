    let zero_row = zero_n() / zero_width + u32(zero_n() % zero_width != 0u);
    let zero_group = $workgroup_id.x + $workgroup_id.y * $num_workgroups.x;
    if zero_group >= zero_row {
        return;
    }
