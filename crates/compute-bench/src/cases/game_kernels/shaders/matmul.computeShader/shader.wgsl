const TILE = 16u;

var<workgroup> tile_a: array<array<f32, TILE>, TILE>;
var<workgroup> tile_b: array<array<f32, TILE>, TILE>;

// The size is a multiple of the tile.
@compute @workgroup_size(TILE, TILE)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_id) local: vec3u) {
    let n = params.size;
    var sum = 0.0;
    for (var t = 0u; t < n / TILE; t++) {
        tile_a[local.y][local.x] = a[id.y * n + t * TILE + local.x];
        tile_b[local.y][local.x] = b[(t * TILE + local.y) * n + id.x];
        workgroupBarrier();
        for (var k = 0u; k < TILE; k++) {
            sum += tile_a[local.y][k] * tile_b[k][local.x];
        }
        workgroupBarrier();
    }
    c[id.y * n + id.x] = sum;
}
