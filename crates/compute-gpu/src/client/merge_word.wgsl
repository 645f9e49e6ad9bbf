// words[0] is a copy of the word to change, words[1] masks the bytes to replace, words[2] holds them.
@compute @workgroup_size(1)
fn main() {
    words[0] = (words[0] & ~words[1]) | words[2];
}
