// A small path tracer, as an example of 200 lines that an author might be editing.
const VERSION = 0.0;
const PI = 3.14159265;
const FAR = 1e9;
const BOUNCES = 5;

const MATTE = 0u;
const METAL = 1u;
const GLASS = 2u;
const LAMP = 3u;

struct Ray {
    origin: vec3<f32>,
    direction: vec3<f32>,
}

struct Hit {
    distance: f32,
    normal: vec3<f32>,
    colour: vec3<f32>,
    material: u32,
}

var<private> seed: u32;

fn random() -> f32 {
    seed = seed * 747796405u + 2891336453u;
    let word = ((seed >> ((seed >> 28u) + 4u)) ^ seed) * 277803737u;
    return f32((word >> 22u) ^ word) / 4294967296.0;
}

fn random_direction() -> vec3<f32> {
    let z = 2.0 * random() - 1.0;
    let angle = 2.0 * PI * random();
    let ring = sqrt(max(0.0, 1.0 - z * z));
    return vec3(ring * cos(angle), ring * sin(angle), z);
}

fn hit_sphere(ray: Ray, centre: vec3<f32>, radius: f32, hit: ptr<function, Hit>) -> bool {
    let offset = ray.origin - centre;
    let along = dot(offset, ray.direction);
    let discriminant = along * along - dot(offset, offset) + radius * radius;
    if discriminant < 0.0 {
        return false;
    }
    let root = sqrt(discriminant);
    let distance = select(-along + root, -along - root, -along - root > 1e-3);
    if distance < 1e-3 || distance > (*hit).distance {
        return false;
    }
    (*hit).distance = distance;
    (*hit).normal = (offset + ray.direction * distance) / radius;
    return true;
}

fn hit_box(ray: Ray, centre: vec3<f32>, half: vec3<f32>, hit: ptr<function, Hit>) -> bool {
    let inverse = 1.0 / ray.direction;
    let middle = (centre - ray.origin) * inverse;
    let near = middle - abs(inverse) * half;
    let far = middle + abs(inverse) * half;
    let enters = max(near.x, max(near.y, near.z));
    let leaves = min(far.x, min(far.y, far.z));
    if enters > leaves || enters < 1e-3 || enters > (*hit).distance {
        return false;
    }
    (*hit).distance = enters;
    (*hit).normal = -sign(ray.direction) * step(vec3(enters), near);
    return true;
}

fn hit_floor(ray: Ray, hit: ptr<function, Hit>) -> bool {
    let distance = -ray.origin.y / ray.direction.y;
    if distance < 1e-3 || distance > (*hit).distance {
        return false;
    }
    (*hit).distance = distance;
    (*hit).normal = vec3(0.0, 1.0, 0.0);
    return true;
}

fn checker(place: vec3<f32>) -> vec3<f32> {
    let cell = vec2<i32>(floor(place.xz));
    return select(vec3(0.8), vec3(0.2, 0.25, 0.3), ((cell.x ^ cell.y) & 1) == 1);
}

fn palette(share: f32) -> vec3<f32> {
    return 0.55 + 0.4 * cos(2.0 * PI * (share + vec3(0.0, 0.33, 0.67)));
}

fn trace(ray: Ray) -> Hit {
    var hit = Hit(FAR, vec3(0.0), vec3(0.0), MATTE);
    if hit_floor(ray, &hit) {
        hit.colour = checker(ray.origin + ray.direction * hit.distance);
    }
    let spheres = 6u + u32(data[1]);
    for (var index = 0u; index < spheres; index++) {
        let share = f32(index) / f32(spheres);
        let centre = vec3(3.0 * cos(2.0 * PI * share), 0.7, 3.0 * sin(2.0 * PI * share));
        if hit_sphere(ray, centre, 0.7, &hit) {
            hit.colour = palette(share + fract(VERSION / 97.0));
            hit.material = index % 3u;
        }
    }
    if hit_box(ray, vec3(0.0, 1.0, 0.0), vec3(0.6, 1.0, 0.6), &hit) {
        hit.colour = vec3(0.9, 0.7, 0.4);
        hit.material = METAL;
    }
    if hit_sphere(ray, vec3(0.0, 4.5, 0.0), 0.8, &hit) {
        hit.colour = vec3(12.0, 11.0, 9.0);
        hit.material = LAMP;
    }
    return hit;
}

fn sky(direction: vec3<f32>) -> vec3<f32> {
    let height = clamp(direction.y, 0.0, 1.0);
    let sun = pow(max(0.0, dot(direction, normalize(vec3(0.5, 0.4, -0.7)))), 200.0);
    return mix(vec3(0.9, 0.8, 0.7), vec3(0.3, 0.5, 0.9), sqrt(height)) + 20.0 * sun;
}

fn reflectance(cosine: f32, ratio: f32) -> f32 {
    let head_on = pow((1.0 - ratio) / (1.0 + ratio), 2.0);
    return head_on + (1.0 - head_on) * pow(1.0 - cosine, 5.0);
}

fn through_glass(direction: vec3<f32>, normal: vec3<f32>) -> vec3<f32> {
    let enters = dot(direction, normal) < 0.0;
    let facing = select(-normal, normal, enters);
    let ratio = select(1.5, 1.0 / 1.5, enters);
    let bent = refract(direction, facing, ratio);
    if dot(bent, bent) == 0.0 || random() < reflectance(-dot(direction, facing), ratio) {
        return reflect(direction, facing);
    }
    return bent;
}

fn scatter(direction: vec3<f32>, hit: Hit) -> vec3<f32> {
    switch hit.material {
        case METAL: {
            return normalize(reflect(direction, hit.normal) + 0.15 * random_direction());
        }
        case GLASS: {
            return through_glass(direction, hit.normal);
        }
        default: {
            return normalize(hit.normal + random_direction());
        }
    }
}

fn radiance(first: Ray) -> vec3<f32> {
    var ray = first;
    var carried = vec3(1.0);
    for (var bounce = 0; bounce < BOUNCES; bounce++) {
        let hit = trace(ray);
        if hit.distance == FAR {
            return carried * sky(ray.direction);
        }
        carried *= hit.colour;
        if hit.material == LAMP {
            return carried;
        }
        let survives = clamp(max(carried.r, max(carried.g, carried.b)), 0.05, 1.0);
        if random() > survives {
            break;
        }
        carried /= survives;
        ray = Ray(ray.origin + ray.direction * hit.distance, scatter(ray.direction, hit));
    }
    return vec3(0.0);
}

fn camera(pixel: vec2<f32>) -> Ray {
    let eye = vec3(6.0, 3.0, 6.0);
    let forward = normalize(vec3(0.0, 0.8, 0.0) - eye);
    let right = normalize(cross(forward, vec3(0.0, 1.0, 0.0)));
    let up = cross(right, forward);
    let place = (pixel + vec2(random(), random())) / 4.0 - 1.0;
    return Ray(eye, normalize(2.0 * forward + place.x * right - place.y * up));
}

fn brightness(colour: vec3<f32>) -> f32 {
    let mapped = colour / (colour + 1.0);
    return pow(dot(mapped, vec3(0.2126, 0.7152, 0.0722)), 1.0 / 2.2);
}

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x < 2u {
        data[id.x] = select(0.0, VERSION, id.x == 0u);
        return;
    }
    seed = id.x * 9781u + bitcast<u32>(data[id.x]);
    var sum = vec3(0.0);
    for (var taken = 0; taken < 8; taken++) {
        sum += radiance(camera(vec2(f32(id.x % 8u), f32(id.x / 8u))));
    }
    data[id.x] = mix(data[id.x], brightness(sum / 8.0), 0.1);
}
