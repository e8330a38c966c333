# Makes a thumbnail with RMagick. usage: ruby thumbnail_rmagick.rb INPUT OUTPUT
require "rmagick"

image = Magick::Image.read(ARGV[0]).first
image.auto_orient!
thumbnail = image.resize_to_fit(1024, 1024).unsharp_mask(0, 1)
thumbnail.write(ARGV[1]) { |options| options.quality = 82 }
