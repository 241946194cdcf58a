require 'beaneater'

def same(got, want)
  raise "got #{got.inspect}, want #{want.inspect}" unless got.eql?(want)
end

# Requires some of the values in a reply to a stats command.
def has(stats, **want)
  same want.to_h { |key, _| [key, stats[key]] }, want
end

def raises(error)
  yield
rescue error
  nil
else
  raise "got no exception, want #{error}"
end

SCENARIOS = {
  'life of a job' => lambda do |client|
    tube = client.tubes['emails']
    same tube.put('hello', pri: 10, ttr: 3600), { status: 'INSERTED', id: '1' }
    same tube.peek(:ready).body, 'hello'
    job = tube.reserve
    same [job.id, job.body, job.tube, job.pri, job.ttr, job.reserved?], ['1', 'hello', 'emails', 10, 3600, true]
    same job.touch[:status], 'TOUCHED'
    same job.release(pri: 20, delay: 3600)[:status], 'RELEASED'
    same tube.peek(:delayed).delay, 3600
    same job.kick[:status], 'KICKED'
    same client.tubes.reserve(0).bury(pri: 30)[:status], 'BURIED'
    same tube.peek(:buried).id, '1'
    same tube.kick(10), { status: 'KICKED', id: '1' }
    same client.jobs.find(1).body, 'hello'

    same job.stats.keys.size, 14
    has job.stats, id: 1, state: 'ready', pri: 30, reserves: 2, releases: 1, buries: 1, kicks: 2, timeouts: 0
    same job.delete[:status], 'DELETED'
    same job.exists?, false
  end,

  'tubes' => lambda do |client|
    tubes = client.tubes
    emails = tubes['emails']
    emails.put('welcome')
    tubes.watch('emails', 'images')
    same tubes.used.name, 'emails'
    same tubes.map(&:name), %w[default emails images]
    tubes.ignore('default')
    same tubes.watched.map(&:name), %w[emails images]
    tubes.watch!('emails')
    same tubes.all.map(&:name), %w[default emails]

    emails.pause(3600)
    raises(Beaneater::TimedOutError) { tubes.reserve(0) }
    same emails.stats.keys.size, 14
    has emails.stats, name: 'emails', pause: 3600, current_jobs_ready: 1
    emails.pause(0)
    tubes.reserve(0).bury
    emails.put('ready')
    emails.put('delayed', delay: 3600)
    emails.clear
    has emails.stats, total_jobs: 3, cmd_delete: 3, current_jobs_ready: 0, current_jobs_delayed: 0, current_jobs_buried: 0
  end,

  'stats are sound YAML' => lambda do |client|
    has client.stats, version: '1.13', max_job_size: 65_535, draining: false, total_jobs: 0
    same %w[id hostname os platform].map { |key| client.stats[key].class }, [String] * 4
    same client.stats.rusage_utime.class, Float
    # A name is never quoted, so YAML decides its type, as with beanstalkd 1.12.
    { 'emails' => 'emails', 'a;b$(c)' => 'a;b$(c)', '2024' => 2024, 'true' => true }.each do |name, read|
      tube = client.tubes[name]
      job = client.jobs.find(tube.put('x')[:id])
      same [tube.stats.name, job.tube], [read, read]
    end
  end,

  'errors' => lambda do |client|
    tube = client.tubes['default']
    same [client.jobs.find(1), tube.peek(:ready), tube.peek(:delayed), tube.peek(:buried)], [nil] * 4
    raises(Beaneater::NotFoundError) { client.tubes['absent'].stats }
    raises(Beaneater::NotIgnoredError) { client.tubes.ignore('default') }
    raises(Beaneater::InvalidTubeName) { client.tubes.watch('-dash') }
    raises(Beaneater::BadFormatError) { tube.put('x', delay: -1) }
    raises(Beaneater::JobTooBigError) { tube.put('x' * 65_536) }
    raises(Beaneater::UnknownCommandError) { client.connection.transmit('frobnicate') }
    tube.put('slow', ttr: 2)
    tube.reserve
    raises(Beaneater::DeadlineSoonError) { tube.reserve }
  end,

  'closing gives a job back' => lambda do |client|
    body = "\0\xff\r\n.".b * 13_107
    client.tubes['default'].put(body)
    client.tubes.reserve
    client.close
    same Beaneater.new(client.connection.address).tubes.reserve(0).body, body
  end,

  'the processing loop' => lambda do |client|
    seen = []
    client.jobs.register('work', retry_on: [IOError]) do |job|
      seen << job.body
      raise IOError if job.body == 'flaky' && job.stats.releases.zero?
      raise ArgumentError if job.body == 'broken'

      client.jobs.stop! if job.body == 'last'
    end
    tube = client.tubes['work']
    %w[sound flaky broken last].each { |body| tube.put(body) }
    client.jobs.process!(release_delay: 0)
    same seen, %w[sound flaky flaky broken last]
    same tube.peek(:buried).body, 'broken'
    has tube.stats, cmd_delete: 3, current_jobs_ready: 0, current_jobs_buried: 1
  end
}.freeze

if ARGV.empty?
  puts SCENARIOS.keys
else
  SCENARIOS.fetch(ARGV[1]).call(Beaneater.new(ARGV[0]))
  puts 'passed'
end
