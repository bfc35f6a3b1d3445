package dev.singleinstance.autoconfigure;

import dev.singleinstance.internal.FreshStart;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import org.springframework.core.Ordered;
import org.springframework.test.context.TestContext;
import org.springframework.test.context.TestContextAnnotationUtils;
import org.springframework.test.context.TestExecutionListener;

/** Keeps each test under {@link AutoConfigureLocks} from seeing what an earlier one left in their shared context. */
final class FreshStartListener implements TestExecutionListener, Ordered {

    private final List<Runnable> afterTest = new ArrayList<>();

    /** Around Spring's listener for transactions, whose order is 4000. */
    @Override
    public int getOrder() {
        return 3900;
    }

    @Override
    public void prepareTestInstance(TestContext test) {
        beansOf(test).forEach(FreshStart::started);
    }

    @Override
    public void beforeTestMethod(TestContext test) {
        // The name that Spring gives to the test's transaction.
        String name = test.getTestClass().getName() + "." + test.getTestMethod().getName();
        beansOf(test).forEach(bean -> afterTest.add(bean.beginTest(name)));
    }

    @Override
    public void afterTestMethod(TestContext test) {
        afterTest.forEach(Runnable::run);
        afterTest.clear();
    }

    private static Collection<FreshStart> beansOf(TestContext test) {
        return TestContextAnnotationUtils.hasAnnotation(test.getTestClass(), AutoConfigureLocks.class)
                ? test.getApplicationContext().getBeansOfType(FreshStart.class).values()
                : List.of();
    }
}
