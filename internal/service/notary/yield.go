package notary

import (
	"runtime/metrics"
	"sync"
)

// letOthersRun gives the goroutines that are ready to run one turn. If there are none it returns at once,
// since any yield would wake an idle thread. Only the size of trees depends on what the scheduler does here.
//
// runtime.Gosched would not do: it goes to the global queue, where an idle processor looks before it takes
// work from a busy one, so the caller would be back ahead of the others. A new goroutine runs next, until a
// newer one pushes it to the back of this processor's own queue.
func letOthersRun() {
	runnable := []metrics.Sample{{Name: "/sched/goroutines/runnable:goroutines"}}
	metrics.Read(runnable)
	if count := runnable[0].Value; count.Kind() == metrics.KindUint64 && count.Uint64() == 0 {
		return
	}
	var turn sync.WaitGroup
	turn.Add(1)
	go turn.Done()
	go func() {}()
	turn.Wait()
}
