const TESTS_WORDS = true;

fn keeps_word(word: u32, i: u32) -> bool {
    return evaluate(bitcast<Element>(word), i);
}
