# Makes a thumbnail with MiniMagick, which starts ImageMagick's commands.
# usage: ruby thumbnail_mini_magick.rb INPUT OUTPUT
require "mini_magick"

image = MiniMagick::Image.open(ARGV[0])
image.combine_options do |options|
  options.auto_orient
  options.resize "1024x1024"
  options.unsharp "0x1"
  options.quality 82
end
image.write(ARGV[1])
