    let zero_grid = zero_all / zero_shape + vec3<u32>(zero_all % zero_shape != vec3<u32>());
    var zero_group = $workgroup_id;
    // A grid that is too large for the device is folded into rows.
    if zero_grid.x > $num_workgroups.x || zero_grid.y > $num_workgroups.y || zero_grid.z > $num_workgroups.z {
        let zero_index = $workgroup_id.x + $workgroup_id.y * $num_workgroups.x;
        let zero_row = zero_index / zero_grid.x;
        zero_group = vec3<u32>(zero_index % zero_grid.x, zero_row % zero_grid.y, zero_row / zero_grid.y);
    }
    if zero_group.x >= zero_grid.x || zero_group.y >= zero_grid.y || zero_group.z >= zero_grid.z {
        return;
    }
