const TESTS_WORDS = false;

fn keeps_word(word: u32, i: u32) -> bool {
    return false;
}
