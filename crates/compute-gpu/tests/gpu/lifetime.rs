//! A resource lives for as long as something can name it.

use compute_gpu::{
    BufferDesc, CallError, DeviceOptions, Dispatch, ElementType, Limits, SamplerDesc, TextureDesc,
};
use compute_schema::TextureFormat;

use crate::rig::{Rig, adder, over};

fn keys(rig: &mut Rig) -> Vec<String> {
    rig.gpu.drain();
    let inventory = rig.gpu.client().inventory();
    let mut keys = Vec::from_iter(inventory.resources().map(|row| row.key.to_string()));
    keys.sort();
    keys
}

fn word() -> BufferDesc {
    BufferDesc::new(ElementType::u32(), 1).readback()
}

#[test]
fn each_way_to_name_a_buffer_keeps_it() {
    let mut rig = Rig::new();
    let owner = rig.gpu.client().create_program("owner", "O");
    let make = || owner.create_buffer("b", word()).unwrap();
    drop(make());
    let handle = make();
    let view = make().view_as(ElementType::f32()).unwrap();
    let call = over(&make());
    make().key();
    make().label();
    drop(make());
    let kept = ["O::b#2", "O::b#3", "O::b#4", "O::b#5", "O::b#7"];
    assert_eq!(keys(&mut rig), kept);

    drop((handle, view, call, make()));
    assert_eq!(keys(&mut rig), ["O::b#5", "O::b#8"]);
    rig.gpu.client().buffer("O::b#5").unwrap().destroy();
    assert_eq!(keys(&mut rig), ["O::b#8"]);
}

#[test]
fn a_bare_name_keeps_one_of_each_kind_and_the_first_without_an_owner() {
    let mut rig = Rig::new();
    let owner = rig.gpu.client().create_program("owner", "O");
    for _ in 0..3 {
        let pair = TextureDesc::history(2, 2, TextureFormat::R32f);
        owner.create_texture("it", pair).unwrap();
        owner.create_sampler("it", SamplerDesc::default()).unwrap();
        rig.gpu.client().create_buffer("bare", word()).unwrap();
    }
    assert_eq!(keys(&mut rig), ["O::it#5", "O::it#6", "bare"]);
}

#[test]
fn the_calls_on_a_dropped_buffer_are_carried_out_first() {
    let mut rig = Rig::new();
    let add = rig.pending("add", adder(5));
    let _first = rig.words("data", &[0]);
    let read = {
        let data = rig.words("data", &[1]);
        add.dispatch(&over(&data)).unwrap();
        data.read().unwrap()
    };
    assert_eq!(rig.gpu.wait(&read).unwrap().to_vec::<u32>(), [6]);
    assert_eq!(keys(&mut rig), ["data"]);

    add.dispatch(&Dispatch::new(1).bind("data#2")).unwrap();
    rig.gpu.drain();
    let unseen = rig.gpu.client().unseen_failures()[0].to_string();
    assert!(
        unseen.contains("'data#2', and no live resource"),
        "{unseen}"
    );
}

#[test]
fn a_counter_goes_with_its_buffer() {
    let mut rig = Rig::new();
    let client = rig.gpu.client().clone();
    let make = |name| client.create_owned_buffer("O", name, word());
    let list = make("list").unwrap();
    list.start_count(|| make("count")).unwrap();
    assert_eq!(keys(&mut rig), ["O::count#1", "O::list#1"]);
    drop(list);
    assert_eq!(keys(&mut rig), [""; 0]);
}

#[test]
fn dropped_buffers_make_room_within_a_frame() {
    let mut limits = Limits::default();
    limits.memory_budget = Some(3 << 10);
    let rig = Rig::with(DeviceOptions::default(), limits);
    let owner = rig.gpu.client().create_program("owner", "O");
    let make = || owner.create_buffer("b", BufferDesc::bytes(1 << 10));
    (0..100).for_each(|_| drop(make().unwrap()));
    let _held = [(); 3].map(|()| make().unwrap());
    assert!(matches!(make(), Err(CallError::OverBudget { .. })));
    assert_eq!(rig.gpu.client().memory_pressure().refusals, 1);
}
