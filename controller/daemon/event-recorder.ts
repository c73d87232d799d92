import type { Logger } from 'pino';
import { describeRef } from '../../core/kube/object.ts';
import { messageOf } from '../../core/problems.ts';
import type { Condition, InstallationStatus } from '../../core/generated/installation.ts';
import type { Client } from '../kube/client.ts';
import { WarningFilter, type ServerWarning } from '../kube/warnings.ts';
import type { Installation } from '../model/installation.ts';
import { isObjectStep, isRecordStep, makesChange, type Result } from '../model/step.ts';
import { describeStep } from '../plan/describe.ts';
import { findCondition, isTrue } from '../status/conditions.ts';
import { EventSink } from './event-sink.ts';

/** An install writes hundreds of objects. Events are kept for what nobody asked for. */
const NOTABLE: Readonly<Record<string, string>> = {
  repair: 'Repaired',
  adopt: 'Adopted',
  prune: 'Pruned',
  recreate: 'Recreated',
};

/** Tells people what the controller does: everything in the log, and the turning points as Events. */
export class EventRecorder {
  readonly #events: EventSink;
  readonly #log: Logger;
  readonly #warnings = new WarningFilter((message) => {
    this.#log.warn({ reason: 'ServerWarning' }, message);
    this.#emit('Warning', 'ServerWarning', message);
  });
  #installation: Installation | undefined;

  constructor(client: Client, log: Logger) {
    this.#events = new EventSink(client, (error) => log.debug(`no Event recorded: ${messageOf(error)}`));
    this.#log = log;
  }

  step({ step, failure, cursor }: Result): void {
    // The status tells of a migration's progress.
    if (cursor) return;
    const { ref, why } = step;
    if (!isObjectStep(step) || !(failure ?? makesChange(step))) {
      const message = failure?.message ?? `${describeRef(ref)}: ${describeStep(step).description}`;
      return this.#log[isRecordStep(step) ? 'debug' : 'info']({ ...ref, step: step.action, why }, message);
    }
    const { operator, stage, action } = step.change;
    const fields = { ...ref, operator, stage, action, step: step.action, why };
    if (failure) {
      this.#log.warn(fields, failure.message);
      if (failure.isPermanent) this.#emit('Warning', failure.reason, failure.message);
      return;
    }
    const reason = NOTABLE[step.action];
    this.#log.info(fields, `${step.action} ${describeRef(ref)}`);
    if (reason)
      this.#emit('Normal', reason, `${reason} ${describeRef(ref)}${step.action === 'repair' ? `: ${why}` : ''}`);
  }

  warning(warning: ServerWarning): void {
    if (!warning.isDryRun) this.#warnings.hear(warning);
  }

  status(status: InstallationStatus, installation: Installation): void {
    this.#installation = installation;
    this.#warnings.flush();
    for (const type of ['Ready', 'SecretsInSync']) {
      const [was, now] = [installation.status, status].map(({ conditions }) => findCondition(conditions, type));
      const isBad = type === 'Ready' && (isTrue(status.conditions, 'Stalled') || now?.reason === 'StillWaiting');
      if (now) this.#condition(now, was, isBad);
    }
  }

  #condition({ type, status, reason, message }: Condition, was: Condition | undefined, isBad: boolean): void {
    if (message === was?.message && reason === was.reason) return;
    this.#log[isBad ? 'warn' : 'info']({ condition: type, status, reason }, message);
    if (reason !== was?.reason) this.#emit(isBad ? 'Warning' : 'Normal', reason, message);
  }

  #emit(type: 'Normal' | 'Warning', reason: string, message: string): void {
    if (this.#installation) this.#events.record(this.#installation, { type, reason, message });
  }
}
