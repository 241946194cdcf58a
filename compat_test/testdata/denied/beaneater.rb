require 'beaneater'

CALLS = {
  put: ->(client) { client.tubes['emails'].put('x') },
  watch: ->(client) { client.tubes.watch('emails') },
  reserve: ->(client) { client.tubes.reserve(0) },
  find: ->(client) { client.jobs.find(1) },
  peek: ->(client) { client.tubes['emails'].peek(:ready) },
  kick: ->(client) { client.tubes['emails'].kick(1) },
  pause: ->(client) { client.tubes['emails'].pause(1) },
  stats: ->(client) { client.stats.keys },
  tubes: ->(client) { client.tubes.all }
}.freeze

if ARGV.empty?
  puts 'every call'
else
  client = Beaneater.new(ARGV[0])
  CALLS.each do |name, call|
    call.call(client)
    abort "#{name} raised nothing"
  rescue Beaneater::InternalError
    next
  end
  puts 'passed'
end
