// The types that all modules share. The other files have the objects of the API, as docs/http.md lists them.

type Content = import('preact').ComponentChildren;
type Props = Record<string, unknown>;

/** The parameters in a page's address. */
type Params = Record<string, string | undefined>;
/** Parameters for an address or a call. Those without a value are left out. */
type Query = Record<string, string | number | boolean | null | undefined>;

type Reader = ReturnType<typeof import('../api.js').reader>;

interface Page<Data> {
  title(params: Params): string;
  /** Asks the API. It gets what it returned the last time for the same tube or job. */
  load(api: Reader, params: Params, last?: Data): Promise<Data>;
  view(data: Data, params: Params, server: Server): Content;
}

type State = 'ready' | 'reserved' | 'delayed' | 'buried';
type ByState = Record<State, number>;
type Counters = Record<
  'puts' | 'deletes' | 'flushed' | 'timeouts' | 'buries' | 'duplicates' | 'dead_letters' | 'overflows' | 'expired', number>;

/** What each path answers to a GET. Each of the other files adds its own. */
interface Answers {}
