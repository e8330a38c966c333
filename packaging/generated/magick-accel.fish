# Print an optspec for argparse to handle cmd's options that are independent of any subcommand.
function __fish_magick_accel_global_optspecs
    string join \n h/help V/version
end

function __fish_magick_accel_needs_command
    # Figure out if the current invocation already has a command.
    set -l cmd (commandline -opc)
    set -e cmd[1]
    argparse -s (__fish_magick_accel_global_optspecs) -- $cmd 2>/dev/null
    or return
    if set -q argv[1]
        # Also print the command, so this can be used to figure out what it is.
        echo $argv[1]
        return 1
    end
    return 0
end

function __fish_magick_accel_using_subcommand
    set -l cmd (__fish_magick_accel_needs_command)
    test -z "$cmd"
    and return 1
    contains -- $cmd[1] $argv
end

complete -c magick-accel -n "__fish_magick_accel_needs_command" -s h -l help -d 'Print help'
complete -c magick-accel -n "__fish_magick_accel_needs_command" -s V -l version -d 'Print version'
complete -c magick-accel -n "__fish_magick_accel_needs_command" -f -a "run" -d 'Run a command, with any ImageMagick in it or its children accelerated'
complete -c magick-accel -n "__fish_magick_accel_needs_command" -f -a "profile" -d 'Run a command, and show its time by ImageMagick function on standard error, with advice'
complete -c magick-accel -n "__fish_magick_accel_needs_command" -f -a "stats" -d 'Show the calls of all of this user\'s processes, why any declined, and an estimate of the time saved'
complete -c magick-accel -n "__fish_magick_accel_needs_command" -f -a "doctor" -d 'Check the devices, each ImageMagick, its codecs and the cache, and give a remedy for each problem'
complete -c magick-accel -n "__fish_magick_accel_needs_command" -f -a "serve" -d 'Own the GPU\'s driver, and run the work of this user\'s other processes, in the foreground'
complete -c magick-accel -n "__fish_magick_accel_needs_command" -f -a "status" -d 'Show the server\'s devices, clients, calls and memory'
complete -c magick-accel -n "__fish_magick_accel_needs_command" -f -a "stop" -d 'End the server, if there is one'
complete -c magick-accel -n "__fish_magick_accel_needs_command" -f -a "warm" -d 'Compile the kernels for an OpenCL device ahead of time, so that no job has to'
complete -c magick-accel -n "__fish_magick_accel_using_subcommand run" -s h -l help -d 'Print help'
complete -c magick-accel -n "__fish_magick_accel_using_subcommand profile" -s o -l output -d 'Write to this file instead of standard error; `-` is standard output' -r -F
complete -c magick-accel -n "__fish_magick_accel_using_subcommand profile" -l json -d 'Write one line of JSON instead of the table'
complete -c magick-accel -n "__fish_magick_accel_using_subcommand profile" -s h -l help -d 'Print help'
complete -c magick-accel -n "__fish_magick_accel_using_subcommand stats" -l json -d 'Write one line of JSON instead of the tables'
complete -c magick-accel -n "__fish_magick_accel_using_subcommand stats" -l prometheus -d 'Write Prometheus\'s text format, for a node exporter\'s textfile folder'
complete -c magick-accel -n "__fish_magick_accel_using_subcommand stats" -l reset -d 'Set the counts to zero. Running processes go on counting'
complete -c magick-accel -n "__fish_magick_accel_using_subcommand stats" -s h -l help -d 'Print help'
complete -c magick-accel -n "__fish_magick_accel_using_subcommand doctor" -l host -d 'A magick or convert command, or a libMagickWand; can be repeated [default: those installed]' -r -F
complete -c magick-accel -n "__fish_magick_accel_using_subcommand doctor" -l json -d 'Write one line of JSON instead of the text'
complete -c magick-accel -n "__fish_magick_accel_using_subcommand doctor" -s h -l help -d 'Print help'
complete -c magick-accel -n "__fish_magick_accel_using_subcommand serve" -l socket -d 'The server\'s socket [default: the one that MAGICK_ACCEL_SERVER names, or else this user\'s]' -r -F
complete -c magick-accel -n "__fish_magick_accel_using_subcommand serve" -l idle -d 'End after this long without work, such as 300 or 5min [default: stay]' -r
complete -c magick-accel -n "__fish_magick_accel_using_subcommand serve" -l memory -d 'The memory for all clients\' images, on each device [default: a third of the device\'s]' -r
complete -c magick-accel -n "__fish_magick_accel_using_subcommand serve" -s h -l help -d 'Print help'
complete -c magick-accel -n "__fish_magick_accel_using_subcommand status" -l socket -d 'The server\'s socket [default: the one that MAGICK_ACCEL_SERVER names, or else this user\'s]' -r -F
complete -c magick-accel -n "__fish_magick_accel_using_subcommand status" -l json -d 'Write one line of JSON instead of the text'
complete -c magick-accel -n "__fish_magick_accel_using_subcommand status" -s h -l help -d 'Print help'
complete -c magick-accel -n "__fish_magick_accel_using_subcommand stop" -l socket -d 'The server\'s socket [default: the one that MAGICK_ACCEL_SERVER names, or else this user\'s]' -r -F
complete -c magick-accel -n "__fish_magick_accel_using_subcommand stop" -s h -l help -d 'Print help'
complete -c magick-accel -n "__fish_magick_accel_using_subcommand warm" -l host -d 'A magick or convert command, or a libMagickWand; can be repeated [default: those installed]' -r -F
complete -c magick-accel -n "__fish_magick_accel_using_subcommand warm" -l pixels -d 'Compile for the pixel API instead: u8, u16 or f32, then x and 1 to 5 channels, as in u8x3' -r
complete -c magick-accel -n "__fish_magick_accel_using_subcommand warm" -l all-layouts -d 'Also compile for CMYK, and for gray with alpha'
complete -c magick-accel -n "__fish_magick_accel_using_subcommand warm" -s h -l help -d 'Print help'
complete -c magick-accel -n '__fish_seen_subcommand_from run profile' -xa '(__fish_complete_subcommand --fcs-skip=2)'
