/** `queued` has not had its turn. `stalled` will not change until someone acts. */
export type Health =
  | { readonly state: 'ready' }
  | { readonly state: 'queued' | 'waiting'; readonly message: string; readonly isUntimed?: boolean }
  | { readonly state: 'stalled'; readonly reason: string; readonly message: string };

export const READY: Health = { state: 'ready' };
export const DEADLINE_EXCEEDED = 'ProgressDeadlineExceeded';
/** An old object holds up a new one, and has to be deleted by a person. */
export const IN_THE_WAY = 'InTheWay';

export const queued = (message: string): Health => ({ state: 'queued', message });
export const waiting = (message: string): Health => ({ state: 'waiting', message });
/** For a wait that has a deadline of its own, or that only a person ends. */
export const untimed = (message: string): Health => ({ state: 'waiting', message, isUntimed: true });
export const stalled = (reason: string, message: string): Health => ({ state: 'stalled', reason, message });

/** The first of those that most need attention. */
export function worstOf(healths: readonly Health[]): Health {
  const first = (state: Health['state']): Health | undefined => healths.find((health) => health.state === state);
  return first('stalled') ?? first('waiting') ?? first('queued') ?? READY;
}
