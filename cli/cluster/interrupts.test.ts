import { expect, it, onTestFinished, vi } from 'vitest';
import { Interrupts } from './interrupts.ts';

function watched() {
  vi.useFakeTimers();
  const [stop, end] = [vi.fn(), vi.fn()];
  const interrupts = new Interrupts(stop, end);
  onTestFinished(() => {
    interrupts.close();
    vi.useRealTimers();
  });
  return { interrupts, stop, end };
}

it('lets guarded work finish after a signal, even where none was listened for, and then ends within a second', async () => {
  const { interrupts, stop, end } = watched();
  await interrupts.guard(async () => {
    process.emit('SIGINT');
    await interrupts.guard(async () => {});
    vi.advanceTimersByTime(5000);
  });
  expect([stop.mock.calls.length, end.mock.calls.length]).toEqual([1, 0]);
  vi.advanceTimersByTime(999);
  expect(end).toHaveBeenCalledOnce();
});

it('does not end a command that has stopped by itself after two signals', () => {
  const { interrupts, stop, end } = watched();
  interrupts.listen();
  process.emit('SIGINT');
  process.emit('SIGTERM');
  interrupts.close();
  vi.runAllTimers();
  expect([stop.mock.calls.length, end.mock.calls.length]).toEqual([2, 0]);
});
