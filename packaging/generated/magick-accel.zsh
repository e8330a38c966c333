#compdef magick-accel

autoload -U is-at-least

_magick-accel() {
    typeset -A opt_args
    typeset -a _arguments_options
    local ret=1

    if is-at-least 5.2; then
        _arguments_options=(-s -S -C)
    else
        _arguments_options=(-s -C)
    fi

    local context curcontext="$curcontext" state line
    _arguments "${_arguments_options[@]}" : \
'-h[Print help]' \
'--help[Print help]' \
'-V[Print version]' \
'--version[Print version]' \
":: :_magick-accel_commands" \
"*::: :->magick-accel" \
&& ret=0
    case $state in
    (magick-accel)
        words=($line[1] "${words[@]}")
        (( CURRENT += 1 ))
        curcontext="${curcontext%:*:*}:magick-accel-command-$line[1]:"
        case $line[1] in
            (run)
_arguments "${_arguments_options[@]}" : \
'-h[Print help]' \
'--help[Print help]' \
'*::command -- The command and its arguments, which are passed on as they are:_cmdambivalent' \
&& ret=0
;;
(profile)
_arguments "${_arguments_options[@]}" : \
'-o+[Write to this file instead of standard error; \`-\` is standard output]:FILE:_files' \
'--output=[Write to this file instead of standard error; \`-\` is standard output]:FILE:_files' \
'--json[Write one line of JSON instead of the table]' \
'-h[Print help]' \
'--help[Print help]' \
'*::command -- The command and its arguments, which are passed on as they are:_cmdambivalent' \
&& ret=0
;;
(stats)
_arguments "${_arguments_options[@]}" : \
'--json[Write one line of JSON instead of the tables]' \
'--prometheus[Write Prometheus'\''s text format, for a node exporter'\''s textfile folder]' \
'--reset[Set the counts to zero. Running processes go on counting]' \
'-h[Print help]' \
'--help[Print help]' \
&& ret=0
;;
(doctor)
_arguments "${_arguments_options[@]}" : \
'*--host=[A magick or convert command, or a libMagickWand; can be repeated \[default\: those installed\]]:PATH:_files' \
'--json[Write one line of JSON instead of the text]' \
'-h[Print help]' \
'--help[Print help]' \
&& ret=0
;;
(serve)
_arguments "${_arguments_options[@]}" : \
'--socket=[The server'\''s socket \[default\: the one that MAGICK_ACCEL_SERVER names, or else this user'\''s\]]:PATH:_files' \
'--idle=[End after this long without work, such as 300 or 5min \[default\: stay\]]:SECONDS:_default' \
'--memory=[The memory for all clients'\'' images, on each device \[default\: a third of the device'\''s\]]:SIZE:_default' \
'-h[Print help]' \
'--help[Print help]' \
&& ret=0
;;
(status)
_arguments "${_arguments_options[@]}" : \
'--socket=[The server'\''s socket \[default\: the one that MAGICK_ACCEL_SERVER names, or else this user'\''s\]]:PATH:_files' \
'--json[Write one line of JSON instead of the text]' \
'-h[Print help]' \
'--help[Print help]' \
&& ret=0
;;
(stop)
_arguments "${_arguments_options[@]}" : \
'--socket=[The server'\''s socket \[default\: the one that MAGICK_ACCEL_SERVER names, or else this user'\''s\]]:PATH:_files' \
'-h[Print help]' \
'--help[Print help]' \
&& ret=0
;;
(warm)
_arguments "${_arguments_options[@]}" : \
'*--host=[A magick or convert command, or a libMagickWand; can be repeated \[default\: those installed\]]:PATH:_files' \
'(--host --all-layouts)*--pixels=[Compile for the pixel API instead\: u8, u16 or f32, then x and 1 to 5 channels, as in u8x3]:FORMAT:_default' \
'--all-layouts[Also compile for CMYK, and for gray with alpha]' \
'-h[Print help]' \
'--help[Print help]' \
'*::operations -- Only these operations \[default\: all\]:(adaptive-threshold alpha-remove alpha-set append auto-level auto-orient bilateral-blur blur brightness-contrast clamp clut coalesce color-matrix colorize colorspace compare composite contrast contrast-stretch convert convolve convolve-rectangle crop depth deskew despeckle distort distortion edge emboss enhance equalize evaluate evaluate-sequence fill flip flop function gamma gaussian-blur gradient grayscale hald-clut level levelize local-contrast modulate morphology motion-blur negate noise normalize oil-paint optimize-frames optimize-transparency orient pad profile resize roll rotate rotational-blur sample scale selective-blur sharpen sigmoidal-contrast statistic threshold transpose transverse trim unsharp wavelet-denoise)' \
&& ret=0
;;
        esac
    ;;
esac
}

(( $+functions[_magick-accel_commands] )) ||
_magick-accel_commands() {
    local commands; commands=(
'run:Run a command, with any ImageMagick in it or its children accelerated' \
'profile:Run a command, and show its time by ImageMagick function on standard error, with advice' \
'stats:Show the calls of all of this user'\''s processes, why any declined, and an estimate of the time saved' \
'doctor:Check the devices, each ImageMagick, its codecs and the cache, and give a remedy for each problem' \
'serve:Own the GPU'\''s driver, and run the work of this user'\''s other processes, in the foreground' \
'status:Show the server'\''s devices, clients, calls and memory' \
'stop:End the server, if there is one' \
'warm:Compile the kernels for an OpenCL device ahead of time, so that no job has to' \
    )
    _describe -t commands 'magick-accel commands' commands "$@"
}
(( $+functions[_magick-accel__subcmd__doctor_commands] )) ||
_magick-accel__subcmd__doctor_commands() {
    local commands; commands=()
    _describe -t commands 'magick-accel doctor commands' commands "$@"
}
(( $+functions[_magick-accel__subcmd__profile_commands] )) ||
_magick-accel__subcmd__profile_commands() {
    local commands; commands=()
    _describe -t commands 'magick-accel profile commands' commands "$@"
}
(( $+functions[_magick-accel__subcmd__run_commands] )) ||
_magick-accel__subcmd__run_commands() {
    local commands; commands=()
    _describe -t commands 'magick-accel run commands' commands "$@"
}
(( $+functions[_magick-accel__subcmd__serve_commands] )) ||
_magick-accel__subcmd__serve_commands() {
    local commands; commands=()
    _describe -t commands 'magick-accel serve commands' commands "$@"
}
(( $+functions[_magick-accel__subcmd__stats_commands] )) ||
_magick-accel__subcmd__stats_commands() {
    local commands; commands=()
    _describe -t commands 'magick-accel stats commands' commands "$@"
}
(( $+functions[_magick-accel__subcmd__status_commands] )) ||
_magick-accel__subcmd__status_commands() {
    local commands; commands=()
    _describe -t commands 'magick-accel status commands' commands "$@"
}
(( $+functions[_magick-accel__subcmd__stop_commands] )) ||
_magick-accel__subcmd__stop_commands() {
    local commands; commands=()
    _describe -t commands 'magick-accel stop commands' commands "$@"
}
(( $+functions[_magick-accel__subcmd__warm_commands] )) ||
_magick-accel__subcmd__warm_commands() {
    local commands; commands=()
    _describe -t commands 'magick-accel warm commands' commands "$@"
}

if [ "$funcstack[1]" = "_magick-accel" ]; then
    _magick-accel "$@"
else
    compdef _magick-accel magick-accel
fi
