package dev.singleinstance.internal.aspect;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.tuple;

import dev.singleinstance.LockContext;
import dev.singleinstance.SingleInstance;
import dev.singleinstance.WithLock;
import dev.singleinstance.testing.Probe;
import dev.singleinstance.testing.TestApp;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A method is guarded wherever Spring would find {@code @Scheduled} for it. */
class InheritedAnnotationTest {

    @AutoClose
    private final TestApp app = new TestApp();

    interface Work<T> {
        @WithLock(name = "from-#{#p0}")
        default void onInterface(T input) {}

        default void unguarded(Runnable body) {
            body.run();
        }

        void overridden();

        void composed();
    }

    @Retention(RetentionPolicy.RUNTIME)
    @SingleInstance(name = "composed")
    @interface Once {}

    @Retention(RetentionPolicy.RUNTIME)
    @Once
    @interface Twice {}

    @Retention(RetentionPolicy.RUNTIME)
    @Twice
    @interface Thrice {}

    abstract static class Base extends Probe {
        @SingleInstance(name = "overridden")
        public void overridden() {}
    }

    static class Worker extends Base implements Work<String> {
        @Override
        public void onInterface(String input) {
            visit();
        }

        @Override
        public void overridden() {
            visit();
        }

        @Override
        @Thrice
        public void composed() {
            visit();
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void onEitherKindOfProxy(boolean subclass) {
        @SuppressWarnings("unchecked")
        Work<String> work = app.with("spring.aop.proxy-target-class=" + subclass)
                .start(Worker.class)
                .bean(Work.class);

        work.onInterface("interface");
        work.overridden();
        work.composed();

        assertThat(app.seen().soFar())
                .extracting("name", "locked")
                .containsExactly(tuple("from-interface", true), tuple("overridden", true), tuple("composed", true));
        assertThatIllegalStateException().isThrownBy(() -> work.unguarded(app.bean(LockContext.class)::lease));
    }
}
