# Bash's completion for perfcast. The program itself says what may come next.
# shellcheck shell=bash
_perfcast() {
  local -a words=() answer=()
  local i word joined=
  # Bash cuts words at = and :, which are part of them here.
  for ((i = 1; i <= COMP_CWORD; i++)); do
    word=${COMP_WORDS[i]}
    if [[ $word == -- ]] && ((i < COMP_CWORD)); then
      if declare -F _command_offset > /dev/null; then
        _command_offset $((i + 1))
      else
        compopt -o default
        ((i + 1 < COMP_CWORD)) || mapfile -t COMPREPLY < <(compgen -c -- "$2")
      fi
      return
    fi
    word=${word//[\\\'\"]/}
    if ((i > 1)) && [[ $joined || $word == [=:] ]]; then words[-1]+=$word; else words+=("${word/#\~\//$HOME/}"); fi
    if [[ $word == [=:] ]]; then joined=yes; else joined=; fi
  done

  mapfile -t answer < <("${1/#\~\//$HOME/}" completion -- "${words[@]}" 2> /dev/null)
  COMPREPLY=()
  case ${answer[0]-} in
    files) compopt -o default ;;
    folders) compopt -o dirnames ;;
  esac
  # Bash replaces only what follows the last = or :.
  local begun=${words[-1]#--*=}
  local kept=${begun%"${begun##*[=:]}"}
  for word in "${answer[@]:1}"; do
    word=${word%%$'\t'*}
    printf -v word %q "${word#"$kept"}"
    COMPREPLY+=("$word")
  done
}
complete -F _perfcast perfcast
