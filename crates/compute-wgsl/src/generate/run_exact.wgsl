    if zero_id.x < zero_all.x && zero_id.y < zero_all.y && zero_id.z < zero_all.z {
        $CALL;
    }
