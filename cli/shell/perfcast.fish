# Fish's completion for perfcast. The program itself says what may come next.
function __perfcast_complete
    set -l words (commandline -opc)
    set -l begun (commandline -ct)
    if set -l dashes (contains -i -- -- $words)
        set -e words[1..$dashes]
        complete -C (string join -- ' ' (string escape -- $words) "$begun")
        return
    end
    set words (string replace -r -- '^~/' $HOME/ $words)
    set -l answer ($words[1] completion -- $words[2..] "$(string unescape -- "$begun")" 2>/dev/null)
    set -l flag "$(string match -r -- '^--[^=]*=' "$begun")"
    set -l value (string replace -r -- '^--[^=]*=' '' "$begun")
    switch "$answer[1]"
        case files
            printf '%s\n' $flag(__fish_complete_path "$value")
        case folders
            printf '%s\n' $flag(__fish_complete_directories "$value")
    end
    printf '%s\n' $flag$answer[2..]
end
complete -c perfcast -f -a '(__perfcast_complete)'
