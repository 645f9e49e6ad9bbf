
// Each round takes at most one node and one triangle, which keeps rays that part ways in step.
// The distance that it gives is negative if the stack was too small.
fn zero_walk_$KIND(origin: vec3<f32>, dir: vec3<f32>, t_min: f32, t_max: f32, is_any: bool) -> ZeroHit {
    var stack: array<u32, $STACK>;
    stack[0] = zero_link_done;
    var height = 1u;
    var ray: ZeroOwnRay;
    var link = zeroRayNodes[0].x;
    if link >= zero_link_instance && link != zero_link_done {
        ray = zero_own_ray(link, origin, dir);
        link = zeroRayInstances[ray.instance * 8u + 3u].x;
    } else {
        ray.boxes = zero_box_ray(origin, dir);
    }
    var best = vec3(t_max, 0.0, 0.0);
    var found = vec2(0u);
    loop {
        if height + 4u > $STACKu {
            return ZeroHit(false, -1.0, 0u, 0u, vec2(0.0), 0u);
        }
        if link < zero_link_triangles {
            let links = zeroRayNodes[link + 6u];
            let keys = zero_children(link, ray.boxes, t_min, best.x);
            link = select(zero_link_none, zero_link_of(links, keys.x), keys.x != zero_missed);
            if keys.y != zero_missed {
                if keys.z != zero_missed {
                    if keys.w != zero_missed {
                        stack[height] = zero_link_of(links, keys.w);
                        height += 1u;
                    }
                    stack[height] = zero_link_of(links, keys.z);
                    height += 1u;
                }
                stack[height] = zero_link_of(links, keys.y);
                height += 1u;
            }
        }
        if link >= zero_link_triangles {
            if link < zero_link_instance {
                // The low bits count the triangles after this one.
                let triangle = (link - zero_link_triangles) >> 2u;
                link = select(zero_link_none, link + 3u, (link & 3u) != 0u);
                let met = zero_triangle(triangle, ray.triangles);
                if met.x > t_min && met.x < best.x {
                    best = met;
                    found = vec2(ray.instance, triangle);
                    link = select(link, zero_link_done, is_any);
                }
            } else if link == zero_link_done {
                break;
            } else if link == zero_link_leave {
                ray.boxes = zero_box_ray(origin, dir);
                link = zero_link_none;
            } else {
                ray = zero_own_ray(link, origin, dir);
                link = zeroRayInstances[ray.instance * 8u + 3u].x;
                stack[height] = zero_link_leave;
                height += 1u;
            }
        }
        if link == zero_link_none {
            height -= 1u;
            link = stack[height];
        }
    }
    // No mesh has the table's first triangle.
    if found.y == 0u {
        return ZeroHit();
    }
    return zero_hit(best.x, found.x, zeroRayTriangles[found.y * 3u].w, best.yz);
}
