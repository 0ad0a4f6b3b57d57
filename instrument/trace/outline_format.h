// The outline of a compiled file: the loops and calls of its functions, in order, from which a probe tells
// what follows a loop. It is a text of entries, each a letter and then fields. Numbers are hexadecimal.
#pragma once

namespace perfcast::trace::outline {

inline constexpr char field_mark = '\x1f';  // before each field
inline constexpr char entry_end = '\x1e';

// Its id, line and file. Its statements follow.
inline constexpr char function = 'F';
// These three statements have: the loops around it; 1 if no condition guards it; how many of the next
// statements are in branches that it excludes; and then a loop's line or a callee's id.
inline constexpr char loop = 'L';
inline constexpr char open_loop = 'W';  // a loop that may end by more than a count
inline constexpr char call = 'C';
// A loop that can skip: its key, traits, line, name and file.
inline constexpr char skippable = 'S';

}  // namespace perfcast::trace::outline
